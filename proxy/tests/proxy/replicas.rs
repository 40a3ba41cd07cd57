//! Two proxies on one PostgreSQL.

use porchlight_tests::Reply;

use crate::agents::{AGENT, counts_of};
use crate::cluster::Cluster;
use crate::support::*;

#[test]
fn two_replicas_outlive_the_database_and_the_prober_with_exact_counts_and_one_alert() {
    let (cluster, shop, webhook, folder) = (Cluster::new(), Shop::open(), Webhook::open(), folder());
    let flags = format!("--database {} --webhook {} --probe-every 2s", cluster.address(), webhook.url);
    let [first, second] = [(); 2].map(|()| Proxy::watching(&shop, &folder, &flags));
    let visit = |proxy: &Proxy, times| (0..times).for_each(|_| assert_eq!(proxy.get_with(PAGE, AGENT).status, 200));
    let has_counted = |proxy: &Proxy, total: u64| {
        until("the counts add up", || counts_of(proxy, "OAI-SearchBot")["requests"] == total);
    };
    assert_eq!((first.metric("probing"), second.metric("probing"), second.metric("probe_requests")), (1.0, 0.0, 0.0));
    assert_eq!((first.metric("verdict"), second.metric("verdict")), (1.0, 0.0));
    assert_eq!(second.order("/api/accept?incident=all").status, 409);

    std::thread::scope(|scope| {
        scope.spawn(|| visit(&first, 100));
        scope.spawn(|| visit(&second, 100));
        cluster.stop();
    });
    visit(&first, 10);
    visit(&second, 10);
    assert_eq!(second.json("traffic")["complete"], false);
    cluster.start();
    has_counted(&first, 220);
    has_counted(&second, 220);

    shop.replace("/llms.txt", Reply::status(404));
    until("an alert", || !webhook.events().is_empty());
    until("both know of it", || [&first, &second].iter().all(|proxy| proxy.regressed().contains("llms-txt")));
    until("its delivery is on record", || first.metric("alerts_waiting") + second.metric("alerts_waiting") == 0.0);
    assert_eq!(first.metric("probing") + second.metric("probing"), 1.0);
    let (prober, survivor) = if first.metric("probing") == 1.0 { (first, second) } else { (second, first) };
    drop(prober);
    visit(&survivor, 5);
    let scans = survivor.metric("scans_total");
    until("the other probes", || survivor.metric("scans_total") >= scans + 2.0);
    assert_eq!(webhook.events(), ["regressed"]);

    shop.restore();
    until("a recovery", || webhook.events().len() > 1);
    assert_eq!(webhook.events(), ["regressed", "recovered"]);
    has_counted(&survivor, 225);
    assert_eq!(survivor.json("traffic")["pages"][0]["requests"], 225);
}
