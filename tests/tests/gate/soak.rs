//! One site, gated again and again over a bad network. `SOAK_ROUNDS=200` makes it the full soak.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use porchlight_tests::{Reply, Server, Workspace};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// What befalls a request follows from the seed, the request and how often it was sent, and not from timing.
fn unreliable(seed: u64, faults: Arc<AtomicU64>) -> Server {
    let (sent, percent) = (Mutex::new(HashMap::<_, u32>::new()), setting("SOAK_PERCENT", 2));
    Server::with(move |request, usual| {
        let kind = [&request.method, request.path(), request.header("user-agent"), request.header("accept")].concat();
        let mut hasher = DefaultHasher::new();
        (seed, &kind, *sent.lock().unwrap().entry(kind.clone()).and_modify(|count| *count += 1).or_default())
            .hash(&mut hasher);
        let [delay, fault, luck @ ..] = hasher.finish().to_le_bytes();
        std::thread::sleep(Duration::from_millis(u64::from(delay % 32)));
        if luck.iter().fold(0, |all, byte| all << 8 | u64::from(*byte)) % 100 >= percent {
            return usual;
        }
        faults.fetch_add(1, Relaxed);
        match fault % 3 {
            0 => Reply::status([500, 502, 503, 504][usize::from(fault / 3 % 4)]),
            1 => Reply::raw(|stream| socket2::SockRef::from(&*stream).set_linger(Some(Duration::ZERO))),
            _ => Reply { breaks_off: true, body: usual.body[..usual.body.len() / 2].to_vec(), ..usual },
        }
    })
}

#[test]
fn passing_faults_give_no_false_regression() {
    let (workspace, faults, mut requests) = (Workspace::default(), Arc::<AtomicU64>::default(), 0);
    workspace.run(&["baseline", &Server::healthy().url]).exits(0);
    let mut exits: BTreeMap<_, usize> = BTreeMap::new();
    for round in 0..setting("SOAK_ROUNDS", 2) {
        let [alone, head, base] = [0, 1, 2].map(|side| unreliable(3 * round + side, faults.clone()));
        let mut runs = vec![("baseline", workspace.gate(&alone.url, &[]))];
        runs.extend((round % 4 == 0).then(|| ("against", workspace.gate(&head.url, &["--against", &base.url]))));
        for (mode, run) in runs {
            if run.code != Some(0) {
                println!("round {round}, {mode}: {}", run.json()["gate"]);
            }
            *exits.entry((mode, run.code)).or_default() += 1;
        }
        requests += [alone, head, base].iter().map(|site| site.requests().len()).sum::<usize>();
    }
    println!("{faults:?} faults in {requests} requests; exits: {exits:?}");
    // A request that fails three times running cannot be judged, and the gate says so.
    assert!(faults.load(Relaxed) > 0 && exits.keys().all(|(_, code)| matches!(code, Some(0 | 3))));
    assert!(exits.contains_key(&("baseline", Some(0))) && exits.contains_key(&("against", Some(0))));
}
