//! Causes.
use super::driver::Text;
use super::trial::{Culprit, Trial};
use crate::bench::Bench;
use crate::failure::Symptom;

impl Trial<'_> {
    pub(super) fn explain_back_end(&self, _: &mut Bench, _: &Text, symptom: Symptom) -> Symptom {
        symptom
    }
    pub(super) fn explain_pass(&self, _: &mut Bench, culprit: &Culprit) -> Symptom {
        culprit.symptom.clone()
    }
}
