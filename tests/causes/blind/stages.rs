// Three stages joined by channels. The middle one is the slow one.
use std::sync::mpsc::sync_channel;
use std::thread;
use std::time::Duration;

#[inline(never)]
fn digest(mut x: u64) -> u64 {
    let mut i = 0;
    while i < 12_000_000 { x = (x ^ (x >> 29)).wrapping_mul(0x9e3779b97f4a7c15) + 1; i += 1; } // CAUSE
    x
}

fn main() {
    let (raw_in, raw_out) = sync_channel(2);
    let (done_in, done_out) = sync_channel(2);
    thread::spawn(move || {
        for block in 0..40u64 {
            thread::sleep(Duration::from_millis(4));
            raw_in.send(block).unwrap();
        }
    });
    thread::spawn(move || {
        for block in raw_out {
            done_in.send(digest(block)).unwrap();
        }
    });
    println!("{}", done_out.iter().fold(0, |a, b| a ^ b));
}
