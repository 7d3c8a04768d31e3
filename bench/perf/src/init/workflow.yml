# Gates pull requests on their speed, keeps a history of the default branch, and draws it as a page.
name: Performance

on:
  pull_request:
  push:

permissions:
  contents: read

env:
  SUITE: @SUITE@
  HISTORY_BRANCH: perf-history

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      # This is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - name: Install throng-perf
        run: @INSTALL@
      - name: Compare with the base
        run: throng-perf check --suite "$SUITE" --against 'HEAD^1' --markdown "$GITHUB_STEP_SUMMARY"

  record:
    if: github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: recursive
      - name: Install throng-perf
        run: @INSTALL@
      - name: Record a run
        run: throng-perf record --suite "$SUITE" --history "$RUNNER_TEMP/history"
      # Every run is a file of its own, so after losing a race it is simply added to the winner's commit.
      # A run in which a workload failed is kept too, so that the page shows the failure.
      - name: Push it to the history's branch
        id: push
        if: ${{ !cancelled() }}
        env:
          GIT_AUTHOR_NAME: throng-perf
          GIT_AUTHOR_EMAIL: throng-perf@invalid
          GIT_COMMITTER_NAME: throng-perf
          GIT_COMMITTER_EMAIL: throng-perf@invalid
        run: |
          export GIT_INDEX_FILE="$RUNNER_TEMP/history.index"
          for attempt in 1 2 3 4 5 6 7 8 9 10; do
            parent=()
            git read-tree --empty
            if git fetch --no-tags origin "refs/heads/$HISTORY_BRANCH"; then
              parent=(-p FETCH_HEAD)
              git read-tree FETCH_HEAD
            fi
            git --work-tree "$RUNNER_TEMP/history" add --force --ignore-removal .
            commit=$(git commit-tree "${parent[@]}" -m "Record $GITHUB_SHA" "$(git write-tree)")
            if git push origin "$commit:refs/heads/$HISTORY_BRANCH"; then
              git --work-tree "$RUNNER_TEMP/history" checkout-index --all --force
              exit 0
            fi
            sleep $((RANDOM % (2 * attempt)))
          done
          echo "::error::The run could not be pushed to $HISTORY_BRANCH."
          exit 1
      - name: Build the dashboard
        id: page
        if: ${{ !cancelled() && steps.push.outcome == 'success' }}
        run: throng-perf dashboard --history "$RUNNER_TEMP/history" --title "$GITHUB_REPOSITORY" --out "$RUNNER_TEMP/site/index.html"
      - if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with:
          name: dashboard
          path: ${{ runner.temp }}/site
