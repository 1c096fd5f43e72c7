//! Where the bytes of objects are kept.
//!
//! Programs make large frames and touch little of them. So an object is only a range of a page table,
//! and a page is made when it is first written; until then it reads as `undef`.

use super::value::{LoanId, ObjectId, Taint, Val};

const PAGE_BYTES: usize = 16;
/// The page that stands for all that were never written.
const BLANK: u32 = 0;

/// An eighth of a [`Val`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Byte {
    pub bits: u8,
    pub unknown: u8,
    pub taint: Taint,
    pub object: Option<ObjectId>,
    pub loan: Option<LoanId>,
}

impl Byte {
    pub(super) const UNDEF: Byte =
        Byte { bits: 0, unknown: u8::MAX, taint: Taint::Undef, object: None, loan: None };

    /// The byte of `value` that lies `at` bytes from its low end.
    pub(super) fn of(value: Val, at: usize) -> Byte {
        let (bits, unknown) = ((value.bits >> (8 * at)) as u8, (value.unknown >> (8 * at)) as u8);
        Byte { bits, unknown, taint: value.taint, object: value.object, loan: value.loan }
    }

    pub(super) fn known(bits: u8) -> Byte {
        Byte { bits, ..Byte::default() }
    }
}

/// Bytes by position. Positions are never used again, but the pages behind them are.
#[derive(Clone, Debug)]
pub(super) struct Pages {
    table: Vec<u32>,
    pages: Vec<[Byte; PAGE_BYTES]>,
    spare: Vec<u32>,
}

impl Default for Pages {
    fn default() -> Pages {
        Pages { table: Vec::new(), pages: vec![[Byte::UNDEF; PAGE_BYTES]], spare: Vec::new() }
    }
}

impl Pages {
    /// The position of `size` new bytes.
    pub(super) fn reserve(&mut self, size: usize) -> usize {
        let first = self.table.len();
        self.table.resize(first + size.div_ceil(PAGE_BYTES), BLANK);
        first * PAGE_BYTES
    }

    /// Makes all the bytes of one reservation `undef` again.
    pub(super) fn forget(&mut self, start: usize, size: usize) {
        for entry in &mut self.table[start / PAGE_BYTES..(start + size).div_ceil(PAGE_BYTES)] {
            if *entry != BLANK {
                self.spare.push(std::mem::replace(entry, BLANK));
            }
        }
    }

    pub(super) fn get(&self, at: usize) -> Byte {
        self.pages[self.table[at / PAGE_BYTES] as usize][at % PAGE_BYTES]
    }

    /// Writes `size` bytes, which `byte` gives by their index.
    pub(super) fn set(&mut self, start: usize, size: usize, byte: impl Fn(usize) -> Byte) {
        let mut done = 0;
        while done < size {
            let (entry, offset) = ((start + done) / PAGE_BYTES, (start + done) % PAGE_BYTES);
            if self.table[entry] == BLANK {
                self.table[entry] = self.new_page();
            }
            let page = &mut self.pages[self.table[entry] as usize];
            for place in page[offset..].iter_mut().take(size - done) {
                *place = byte(done);
                done += 1;
            }
        }
    }

    fn new_page(&mut self) -> u32 {
        let blank = self.pages[BLANK as usize];
        let Some(page) = self.spare.pop() else {
            self.pages.push(blank);
            return self.pages.len() as u32 - 1;
        };
        self.pages[page as usize] = blank;
        page
    }
}
