//! JUnit XML: a new finding is a failure, a known one is skipped, and a lack of verdicts is an error.

use maud::{PreEscaped, html};

use crate::campaign::{Doubt, Summary};
use crate::finding::{Finding, REPORT_FILE};

pub(super) fn render(summary: &Summary<'_>, findings: &[Option<Finding>]) -> String {
    let known = summary.known_findings();
    let error = summary.doubt.filter(Doubt::is_error);
    let counts = format!("{} programs, {} inconclusive", summary.programs, summary.inconclusive);
    let xml = html! {
        (PreEscaped(r#"<?xml version="1.0" encoding="UTF-8"?>"#))
        testsuites {
            testsuite name="ehfuzz" tests=(findings.len() + 1) failures=(findings.len() - known)
                skipped=(known) errors=(u8::from(error.is_some())) time=(summary.seconds) {
                testcase classname="ehfuzz" name="campaign" time=(summary.seconds) {
                    @if let Some(doubt) = error { error message=(doubt) {} }
                    system-out { "seed " (summary.seed) ": " (counts) @for note in summary.notes() { "\n" (note) } }
                }
                @for (row, finding) in summary.findings.iter().zip(findings) {
                    testcase classname={ "ehfuzz." (row.kind) } name=(row.signature) {
                        @if let Some(entry) = &row.known_as {
                            skipped message={ "known: " (entry) } {}
                        } @else if row.in_baseline {
                            skipped message="in the baseline" {}
                        } @else {
                            failure type=(row.kind) message={ @if row.evidence.flaky { "flaky: " } (row.count) " programs; see " (row.path) } {
                                @if let Some(finding) = finding {
                                    (finding.files.get(REPORT_FILE).unwrap_or(&finding.smallest().failure.message))
                                }
                            }
                        }
                    }
                }
            }
        }
    };
    // XML cannot hold these characters even when they are escaped.
    let forbidden = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    xml.into_string().replace(forbidden, "\u{fffd}") + "\n"
}
