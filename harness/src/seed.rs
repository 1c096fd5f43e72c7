//! Seeds and hashes that are the same on every machine and in every release.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// 64-bit FNV-1a, with the high half folded into the low one, which alone mixes poorly.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let hash =
        bytes.iter().fold(OFFSET_BASIS, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME));
    hash ^ (hash >> 32)
}

/// The seed of a campaign's program.
pub fn program_seed(campaign: u64, index: u64) -> u64 {
    stable_hash([campaign.to_le_bytes(), index.to_le_bytes()].as_flattened())
}

/// Random numbers for one purpose, independent of those for any other.
pub(crate) fn rng(seed: u64, purpose: &str) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed ^ stable_hash(purpose.as_bytes()))
}

/// A seed from the system. It has 48 bits, so that every JSON reader keeps it exact.
pub fn random() -> u64 {
    ChaCha8Rng::from_os_rng().random_range(0..1 << 48)
}
