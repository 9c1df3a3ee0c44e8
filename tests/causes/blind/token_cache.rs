// Four threads share a token, and each refreshes it while it holds the mutex.
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[inline(never)]
fn refresh(token: &mut u64) {
    thread::sleep(Duration::from_millis(20)); // CAUSE
    *token += 1;
}

fn main() {
    let token = Arc::new(Mutex::new(0));
    let clients: Vec<_> = (0..4)
        .map(|_| {
            let token = token.clone();
            thread::spawn(move || {
                for _ in 0..10 {
                    refresh(&mut token.lock().unwrap());
                }
            })
        })
        .collect();
    for client in clients {
        client.join().unwrap();
    }
}
