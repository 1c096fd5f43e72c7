//! JUnit XML: a new finding is a failure, a known one is skipped, and a crash of ehfuzz is an error.

use maud::{PreEscaped, html};

use crate::campaign::Summary;
use crate::finding::{Finding, REPORT_FILE};

pub(super) fn render(summary: &Summary<'_>, findings: &[Finding]) -> String {
    let known = summary.known_findings();
    let crashes = summary.tally.crashes();
    let counts = format!("{} programs, {} inconclusive", summary.programs, summary.inconclusive);
    let xml = html! {
        (PreEscaped(r#"<?xml version="1.0" encoding="UTF-8"?>"#))
        testsuites {
            testsuite name="ehfuzz" tests=(findings.len() + 1) failures=(findings.len() - known)
                skipped=(known) errors=(crashes.min(1)) time=(summary.seconds) {
                testcase classname="ehfuzz" name="campaign" time=(summary.seconds) {
                    @if crashes > 0 { error message={ "ehfuzz crashed on " (crashes) " programs" } {} }
                    system-out { "seed " (summary.seed) ": " (counts) }
                }
                @for (row, finding) in summary.findings.iter().zip(findings) {
                    testcase classname={ "ehfuzz." (row.kind) } name=(row.signature) {
                        @if let Some(entry) = &row.known_as {
                            skipped message={ "known: " (entry) } {}
                        } @else if row.in_baseline {
                            skipped message="in the baseline" {}
                        } @else {
                            failure type=(row.kind) message={ (row.count) " programs; see " (row.path) } {
                                (finding.files.get(REPORT_FILE).unwrap_or(&finding.smallest().failure.message))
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
