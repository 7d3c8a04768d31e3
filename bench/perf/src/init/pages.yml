      - if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site
    outputs:
      page: ${{ steps.page.outcome }}

  # This replaces the repository's site, and is public even if the repository is private.
  # It needs Settings > Pages > Source: GitHub Actions.
  publish:
    needs: record
    if: ${{ !cancelled() && needs.record.outputs.page == 'success' }}
    runs-on: ubuntu-latest
    concurrency: performance-page
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.page.outputs.page_url }}
    steps:
      - id: page
        uses: actions/deploy-pages@v5
