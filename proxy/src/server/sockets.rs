//! The listening sockets, and their way from a process to the one that replaces it.
//!
//! The old process starts the new one and stops only once that one serves, so a broken binary or config changes nothing.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::process::Command;
use std::time::Duration;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};

/// Set for a successor, whose standard input is then a socket to its predecessor.
const SUCCESSOR: &str = "PORCHLIGHT_PROXY_SUCCESSOR";
const MAX_SOCKETS: usize = 64;
const START_PATIENCE: Duration = Duration::from_secs(60);

/// Each under the address that the settings give for it.
#[derive(Default)]
pub struct Sockets {
    inherited: Vec<(String, TcpListener)>,
    bound: Vec<(String, TcpListener)>,
}

impl Sockets {
    pub fn inherit() -> io::Result<Self> {
        if std::env::var_os(SUCCESSOR).is_none() {
            return Ok(Self::default());
        }
        let (mut names, mut space) =
            ([0; 64 * MAX_SOCKETS], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_SOCKETS))]);
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let length =
            rustix::net::recvmsg(io::stdin(), &mut [IoSliceMut::new(&mut names)], &mut control, RecvFlags::empty())?
                .bytes;
        let mut sockets: Vec<OwnedFd> = Vec::new();
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(passed) = message {
                sockets.extend(passed);
            }
        }
        sockets.iter().try_for_each(|socket| rustix::io::fcntl_setfd(socket, rustix::io::FdFlags::CLOEXEC))?;
        let names = String::from_utf8_lossy(&names[..length]);
        let inherited = names.split(' ').map(str::to_owned).zip(sockets.into_iter().map(TcpListener::from)).collect();
        Ok(Self { inherited, bound: Vec::new() })
    }

    pub fn listen(&mut self, address: SocketAddr) -> Result<TcpListener, String> {
        let name = address.to_string();
        let inherited = self.inherited.iter().position(|(own, _)| *own == name).map(|at| self.inherited.remove(at).1);
        let result = inherited.map_or_else(|| bind(address), Ok).and_then(|listener| {
            self.bound.push((name, listener.try_clone()?));
            Ok(listener)
        });
        result.map_err(|error| {
            let help = match error.kind() {
                io::ErrorKind::AddrInUse => "stop what listens there, or use another port",
                io::ErrorKind::PermissionDenied => "a port under 1024 needs CAP_NET_BIND_SERVICE",
                _ => "use an address of this machine",
            };
            format!("cannot listen on {address}: {error}\nhelp: {help}")
        })
    }

    /// Tells the predecessor and the service manager that this process serves, and closes what it has no use for.
    pub fn announce(&mut self) {
        self.inherited.clear();
        notify_systemd(&format!("MAINPID={}\nREADY=1", std::process::id()));
        if std::env::var_os(SUCCESSOR).is_some() {
            let _ = rustix::io::write(io::stdin(), b"+");
        }
    }

    /// Runs this process's command line again, and returns the new process's id once it serves. It blocks until then.
    pub fn hand_over(&self) -> io::Result<u32> {
        if std::process::id() == 1 {
            return Err(io::Error::other("a container ends with its first process; replace the container instead"));
        }
        let (mut ours, theirs) = UnixStream::pair()?;
        let names: Vec<&str> = self.bound.iter().map(|(name, _)| name.as_str()).collect();
        let sockets: Vec<_> = self.bound.iter().map(|(_, socket)| socket.as_fd()).collect();
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_SOCKETS))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !control.push(SendAncillaryMessage::ScmRights(&sockets)) {
            return Err(io::Error::other(format!("more than {MAX_SOCKETS} listeners cannot be handed over")));
        }
        rustix::net::sendmsg(&ours, &[IoSlice::new(names.join(" ").as_bytes())], &mut control, SendFlags::empty())?;
        ours.set_read_timeout(Some(START_PATIENCE))?;

        let mut arguments = std::env::args_os();
        let program = arguments.next().ok_or(io::ErrorKind::NotFound)?;
        let mut successor =
            Command::new(program).args(arguments).env(SUCCESSOR, "1").stdin(OwnedFd::from(theirs)).spawn()?;
        if ours.read_exact(&mut [0]).is_ok() {
            return Ok(successor.id());
        }
        let _ = successor.kill();
        Err(io::Error::other(format!("the new process did not start ({})", successor.wait()?)))
    }
}

/// An IPv6 address takes IPv6 alone, as in nginx, so that `0.0.0.0:80` and `[::]:80` can stand side by side.
pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { tokio::net::TcpSocket::new_v4() } else { tokio::net::TcpSocket::new_v6() }?;
    if address.is_ipv6() {
        rustix::net::sockopt::set_ipv6_v6only(&socket, true)?;
    }
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(4096)?.into_std()
}

fn notify_systemd(state: &str) {
    if let (Some(path), Ok(socket)) = (std::env::var_os("NOTIFY_SOCKET"), UnixDatagram::unbound()) {
        let _ = socket.send_to(state.as_bytes(), path);
    }
}
