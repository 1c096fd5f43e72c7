//! Ordinary code over the standard library: ownership, containers, cells and panics.
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

extern "Rust" {
    fn fetch(key: i32) -> i32;
    fn measure(key: i32) -> f32;
    fn publish(topic: &str, value: i32);
    fn fill(slot: &mut i32);
    fn note(value: i32);
}

pub struct Guard(i32);

impl Drop for Guard {
    fn drop(&mut self) {
        unsafe { note(self.0) }
    }
}

pub struct Account {
    owner: String,
    history: Vec<i64>,
    balance: i64,
}

pub enum Message {
    Quit,
    Text(String),
    Batch(Vec<i32>, Guard),
}

#[no_mangle]
pub fn open(owner: &str, balance: i64) -> Account {
    let account = Account { owner: owner.to_owned(), history: vec![balance], balance };
    unsafe { publish(&account.owner, 0) };
    account
}

#[no_mangle]
pub fn withdraw(account: &mut Account, amount: i64) -> Result<i64, String> {
    let _guard = Guard(1);
    if account.balance < amount {
        return Err(format!("{} is overdrawn", account.owner));
    }
    account.balance -= amount;
    account.history.push(-amount);
    Ok(account.balance)
}

#[no_mangle]
pub fn handle(message: Message) -> i32 {
    match message {
        Message::Quit => 0,
        Message::Text(text) => {
            unsafe { publish(&text, 1) };
            1
        }
        Message::Batch(keys, _guard) => unsafe { fetch(keys[0]) },
    }
}

#[no_mangle]
pub fn cached(cache: &mut HashMap<i32, i32>, key: i32) -> i32 {
    *cache.entry(key).or_insert_with(|| unsafe { fetch(key) })
}

#[no_mangle]
pub fn locked(shared: Arc<Mutex<i32>>) {
    unsafe { fill(&mut shared.lock().unwrap()) }
}

#[no_mangle]
pub fn borrowed(cell: Rc<RefCell<i32>>) -> i32 {
    let mut value = cell.borrow_mut();
    *value += unsafe { fetch(*value) };
    *value
}

#[no_mangle]
pub fn enqueue(queue: &mut VecDeque<String>, text: String) {
    unsafe { publish(&text, 2) };
    queue.push_back(text);
}

#[no_mangle]
pub fn fetch_all(keys: Vec<i32>) -> Vec<Guard> {
    keys.iter().map(|&key| Guard(unsafe { fetch(key) })).collect()
}

#[no_mangle]
pub fn call_once(task: Box<dyn FnOnce(i32) -> i32>) -> i32 {
    let guard = Guard(3);
    task(guard.0)
}

#[no_mangle]
pub fn mean(first: i32, second: i32) -> f32 {
    let _guard = Guard(first);
    unsafe { (measure(first) + measure(second)) / 2.0 }
}

#[no_mangle]
pub fn moved_or_not(guard: Guard, keep: bool) -> Option<Guard> {
    let mut slot = 0;
    unsafe { fill(&mut slot) };
    (keep && slot > 0).then_some(guard)
}

#[no_mangle]
pub fn parse(text: String) -> Option<i32> {
    let number = text.trim().parse::<i32>().ok()?;
    Some(unsafe { fetch(number) })
}
