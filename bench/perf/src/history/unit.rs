//! Units, so that 1.1 us and 990 ns are values of one series.

use super::Better;

/// A unit as written, in terms of nanoseconds, bytes, and rates per second.
#[derive(Debug, PartialEq)]
pub(crate) struct Unit {
    /// What a value is to be multiplied by.
    pub(crate) scale: f64,
    /// Such as `ns/iter`, `B/s` or `ops/s`.
    pub(crate) name: String,
}

impl Unit {
    pub(crate) fn of(written: &str) -> Self {
        // Go's benchmarks have further figures after a tab.
        let first = written.trim().split('\t').next().unwrap_or_default();
        let (what, per) = first.split_once('/').unwrap_or((first, ""));
        let (what, per) = (what.trim(), per.trim());
        let known = nanoseconds(what).map(|it| (it, "ns")).or(bytes(what).map(|it| (it, "B")));
        let (scale, what) = known.unwrap_or((1.0, what));
        match nanoseconds(per) {
            _ if per.is_empty() => Self { scale, name: what.into() },
            Some(period) => Self { scale: scale * (1e9 / period), name: format!("{what}/s") },
            None => Self { scale, name: format!("{what}/{per}") },
        }
    }

    /// What units that can be compared have in common.
    pub(crate) fn kind(&self) -> &str {
        match &*self.name {
            "op/s" | "iter/s" | "it/s" => "ops/s",
            name => name.trim_end_matches("/iter").trim_end_matches("/op"),
        }
    }

    pub(crate) fn is_time(&self) -> bool {
        self.name.split('/').next() == Some("ns")
    }

    /// Less time and memory is better, and a higher rate.
    pub(crate) fn implied_direction(&self) -> Option<Better> {
        match self.name.split('/').next() {
            Some("ns") => Some(Better::Lower),
            _ if self.name.ends_with("/s") => Some(Better::Higher),
            Some("B" | "allocs") => Some(Better::Lower),
            _ => None,
        }
    }
}

fn nanoseconds(unit: &str) -> Option<f64> {
    Some(match unit {
        "ps" => 1e-3,
        "ns" | "nsec" | "nanoseconds" => 1.0,
        "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "microseconds" => 1e3,
        "ms" | "msec" | "milliseconds" => 1e6,
        "s" | "sec" | "secs" | "second" | "seconds" => 1e9,
        "min" | "minute" | "minutes" => 6e10,
        _ => return None,
    })
}

fn bytes(unit: &str) -> Option<f64> {
    Some(match unit {
        "B" | "bytes" => 1.0,
        "kB" | "KB" => 1e3,
        "MB" => 1e6,
        "GB" => 1e9,
        "KiB" => 1024.0,
        "MiB" => 1024.0 * 1024.0,
        "GiB" => 1024.0 * 1024.0 * 1024.0,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiples_and_spellings_reduce_to_one_unit() {
        for (written, scale, name, direction) in [
            ("µs/iter", 1e3, "ns/iter", Some(Better::Lower)),
            ("ns/op\t  16 B/op\t  1 allocs/op", 1.0, "ns/op", Some(Better::Lower)),
            ("ops/sec", 1.0, "ops/s", Some(Better::Higher)),
            ("KiB / ms", 1_024_000.0, "B/s", Some(Better::Higher)),
            ("cycles/iter", 1.0, "cycles/iter", None),
        ] {
            let unit = Unit::of(written);
            assert_eq!(
                (unit.scale, &*unit.name, unit.implied_direction()),
                (scale, name, direction)
            );
        }
    }
}
