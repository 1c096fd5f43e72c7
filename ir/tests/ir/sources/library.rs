//! Ordinary Rust over the standard library, as input for the parser and the verifier.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub fn count(text: &str, total: Arc<Mutex<u128>>) -> Option<Vec<String>> {
    std::panic::catch_unwind(|| {
        let mut counts = HashMap::new();
        text.split(' ').for_each(|word| *counts.entry(word.to_owned()).or_insert(0.5f32) += 1.0);
        *total.lock().unwrap() += u128::MAX / 3;
        counts.iter().map(|(word, count)| format!("{word}: {count}")).collect()
    })
    .ok()
}
