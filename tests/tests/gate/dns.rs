//! DNS-AID against dnsmasq on loopback.

use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use porchlight_tests::{ReservedPort, Workspace, fixture};
use serde_json::Value;

/// `1 agents.lantern-books.example. alpn=h2 port=443`
const SERVICE: &str = "0001066167656e74730d6c616e7465726e2d626f6f6b73076578616d706c6500000100030268320003000201bb";
const ROOT_QUERY: &[u8] = b"\0\x01\x01\0\0\x01\0\0\0\0\0\0\0\0\x06\0\x01";
const AUTHENTIC_DATA: u8 = 0x20;

struct Dnsmasq(Child, SocketAddr);

impl Dnsmasq {
    /// It needs one port free for both TCP and UDP, and only the first can be reserved.
    fn start(records: &[&str]) -> Self {
        (0..10).find_map(|_| Self::start_on(&ReservedPort::default(), records)).expect("dnsmasq starts")
    }

    fn start_on(port: &ReservedPort, records: &[&str]) -> Option<Self> {
        let address = port.address();
        let program = Some("/usr/sbin/dnsmasq").filter(|path| std::path::Path::new(path).exists()).unwrap_or("dnsmasq");
        let fixed = "--no-daemon --conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces --listen-address=127.0.0.1 --local=/#/";
        let mut command = Command::new(program);
        command.args(fixed.split(' ')).arg(format!("--port={}", address.port())).args(records).stderr(Stdio::null());
        let mut server = Self(command.spawn().expect("dnsmasq is installed"), address);
        let is_up = (0..300)
            .take_while(|_| server.0.try_wait().unwrap().is_none())
            .any(|_| exchange(address, ROOT_QUERY).is_some_and(|answer| answer != ROOT_QUERY));
        is_up.then_some(server)
    }

    /// Stands in for a validating resolver: it vouches for every answer whose query asks it to.
    fn vouched_for(&self) -> SocketAddr {
        let (relay, server) = (UdpSocket::bind("127.0.0.1:0").unwrap(), self.1);
        relay.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let address = relay.local_addr().unwrap();
        std::thread::spawn(move || {
            let mut query = [0; 1500];
            while let Ok((length, client)) = relay.recv_from(&mut query) {
                if let Some(mut answer) = exchange(server, &query[..length]) {
                    answer[3] |= query[3] & AUTHENTIC_DATA;
                    relay.send_to(&answer, client).unwrap();
                }
            }
        });
        address
    }
}

impl Drop for Dnsmasq {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn exchange(server: SocketAddr, query: &[u8]) -> Option<Vec<u8>> {
    let (socket, mut answer) = (UdpSocket::bind("127.0.0.1:0").ok()?, [0; 1500]);
    socket.set_read_timeout(Some(Duration::from_millis(200))).ok()?;
    socket.send_to(query, server).ok()?;
    let length = socket.recv(&mut answer).ok()?;
    Some(answer[..length].to_vec())
}

fn judged_with(resolver: SocketAddr) -> Value {
    Workspace::default().scan(&fixture("healthy"), &["--resolver", &resolver.to_string()]).exits(0).check("dns-aid")
}

#[test]
fn a_record_is_followed_to_its_address_and_passes_only_when_validated() {
    let record = format!("--dns-rr=_index._agents.lantern-books.example,64,{SERVICE}");
    let whole = Dnsmasq::start(&[
        &record,
        "--host-record=agents.lantern-books.example,127.0.0.1",
        "--dns-rr=.,6,00000000000100000001000000010000000100000001",
    ]);
    assert_eq!(judged_with(whole.vouched_for())["outcome"], "pass");
    let unvalidated = judged_with(whole.1);
    assert!(
        unvalidated["outcome"] == "inconclusive" && unvalidated["reason"].as_str().unwrap().contains("DNSSEC"),
        "{unvalidated}"
    );

    assert_eq!(judged_with(Dnsmasq::start(&[&record]).1)["findings"][0]["code"], "no-address");
    assert_eq!(judged_with(Dnsmasq::start(&[]).1)["outcome"], "absent");
}

#[test]
fn a_local_scan_asks_no_dns_server_unless_one_is_named() {
    let check = Workspace::default().scan(&fixture("healthy"), &[]).check("dns-aid");
    assert!(check["outcome"] == "inconclusive" && check["reason"].as_str().unwrap().contains("--resolver"), "{check}");
}

#[test]
fn an_mta_sts_record_is_read_across_its_strings() {
    let judged = |records: &[&str]| {
        let server = Dnsmasq::start(records);
        Workspace::default().scan(&fixture("healthy"), &["--resolver", &server.1.to_string()]).exits(0).check("mta-sts")
    };
    let mail = "--mx-host=lantern-books.example,mail.lantern-books.example";
    assert_eq!([&judged(&[])["outcome"], &judged(&[mail])["outcome"]], ["not_applicable", "absent"]);
    let announced = judged(&[mail, "--txt-record=_mta-sts.lantern-books.example,v=STS,v1; id=7"]);
    assert_eq!(announced["reason"], "the MTA-STS policy is announced, but its host has no address");
}
