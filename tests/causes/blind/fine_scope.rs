// Healthy: two threads with the same work, joined at the end.
#[inline(never)]
fn digest(mut x: u64) -> u64 {
    let mut i = 0;
    while i < 400_000_000 { x = (x ^ (x >> 29)).wrapping_mul(0x9e3779b97f4a7c15) + 1; i += 1; } // CAUSE
    x
}

fn main() {
    let halves: Vec<_> = (1..3).map(|seed| std::thread::spawn(move || digest(seed))).collect();
    for half in halves {
        println!("{}", half.join().unwrap());
    }
}
