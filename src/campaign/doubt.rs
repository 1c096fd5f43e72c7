//! Whether a campaign that found nothing new may pass.

use std::fmt;

use super::state::State;
use super::summary::percent;

/// A reason not to rely on a campaign's silence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    NoVerdict,
    /// This percentage of the programs is inconclusive, which is more than the limit.
    PastLimit {
        percent: f64,
        limit: f64,
    },
    /// ehfuzz itself crashed on this many programs.
    Crashes(u64),
    /// This percentage is inconclusive, and the user has set no limit.
    MostlyInconclusive(f64),
}

impl Doubt {
    /// The gravest that there is of the campaign.
    pub(crate) fn of(state: &State) -> Option<Doubt> {
        let (judged, open) = (state.tally.programs, state.tally.inconclusive.total());
        let percent = percent(open, judged.saturating_add(open));
        match state.max_inconclusive {
            _ if judged == 0 => Some(Doubt::NoVerdict),
            Some(limit) if percent > limit => Some(Doubt::PastLimit { percent, limit }),
            _ if state.tally.crashes() > 0 => Some(Doubt::Crashes(state.tally.crashes())),
            _ => (open > judged).then_some(Doubt::MostlyInconclusive(percent)),
        }
    }

    /// Whether it keeps the campaign from passing.
    pub(crate) fn is_error(&self) -> bool {
        !matches!(self, Doubt::MostlyInconclusive(_))
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Doubt::NoVerdict => {
                f.write_str("No verdict: every program is inconclusive or untested.")
            }
            Doubt::PastLimit { percent, limit } => write!(
                f,
                "Too many are inconclusive: {percent:.1}% of the programs, and --max-inconclusive allows {limit}%."
            ),
            Doubt::Crashes(count) => {
                write!(f, "ehfuzz itself crashed on {count} programs, which are inconclusive.")
            }
            Doubt::MostlyInconclusive(percent) => {
                write!(f, "Mostly inconclusive: {percent:.1}% of the programs got no verdict.")
            }
        }
    }
}
