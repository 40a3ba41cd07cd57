//! A loopback port for a server that cannot pick its own.

use tokio::net::TcpSocket;

/// While it is held, the system gives the port to nobody else, and a server that sets `SO_REUSEADDR` can listen on it.
pub struct ReservedPort(TcpSocket);

impl Default for ReservedPort {
    fn default() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        socket.set_reuseaddr(true).unwrap();
        Self(socket)
    }
}

impl ReservedPort {
    pub fn address(&self) -> std::net::SocketAddr {
        self.0.local_addr().unwrap()
    }
}
