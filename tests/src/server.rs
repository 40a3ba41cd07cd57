use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub target: String,
    pub body: String,
    headers: Vec<(String, String)>,
}

impl Request {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or("")
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }
}

/// Written to the socket as it is, so that it can also be wrong.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Claims a longer body than it sends.
    pub breaks_off: bool,
    /// Repeats the body until the client hangs up.
    pub is_endless: bool,
    /// Takes the connection over, for what no reply can express.
    pub instead: Option<fn(&mut TcpStream) -> io::Result<()>>,
}

impl Reply {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let headers = vec![("Content-Type".to_owned(), content_type.to_owned())];
        Self { status, headers, body: body.into(), breaks_off: false, is_endless: false, instead: None }
    }

    pub fn status(status: u16) -> Self {
        Self::new(status, "text/plain", "")
    }

    pub fn raw(write: fn(&mut TcpStream) -> io::Result<()>) -> Self {
        Self { instead: Some(write), ..Self::status(200) }
    }

    pub fn redirect(to: &str) -> Self {
        Self::status(302).header("Location", to)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn replacing(self, old: &str, new: &str) -> Self {
        Self { body: String::from_utf8_lossy(&self.body).replace(old, new).into(), ..self }
    }

    /// What the healthy fixture has at a path.
    pub fn healthy(path: &str) -> Self {
        let folder = Path::new(&crate::fixture("healthy")).to_owned();
        let name = if path == "/" { "index" } else { &path[1..] };
        let (name, content_type) = match name.rsplit_once('.') {
            None => (format!("{name}.html"), "text/html; charset=utf-8"),
            Some((_, "md")) => (name.to_owned(), "text/markdown; charset=utf-8"),
            Some((_, "xml")) => (name.to_owned(), "application/xml"),
            Some(_) => (name.to_owned(), "text/plain; charset=utf-8"),
        };
        std::fs::read(folder.join(name)).map_or_else(|_| Self::status(404), |body| Self::new(200, content_type, body))
    }

    fn send(&self, stream: &mut TcpStream, head_only: bool) -> io::Result<()> {
        if let Some(write) = self.instead {
            return write(stream);
        }
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let length = if self.is_endless {
            String::new()
        } else {
            format!("Content-Length: {}\r\n", self.body.len() + usize::from(self.breaks_off))
        };
        let head = format!("HTTP/1.1 {} X\r\nConnection: close\r\n{headers}{length}\r\n", self.status);
        stream.write_all(&[head.as_bytes(), if head_only { &[] } else { &self.body }].concat())?;
        // Bounded all the same, at far more than any scan reads.
        for _ in 0..if self.is_endless && !head_only { (1 << 28) / self.body.len() } else { 0 } {
            stream.write_all(&self.body)?;
        }
        Ok(())
    }
}

/// The healthy fixture on a loopback port, behind a layer that may change each reply.
pub struct Server {
    pub url: String,
    log: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn healthy() -> Self {
        Self::with(|_, reply| reply)
    }

    pub fn with(layer: impl Fn(&Request, Reply) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            log: Arc::default(),
            is_stopped: Arc::default(),
        };
        let (log, is_stopped) = (server.log.clone(), server.is_stopped.clone());
        let answer = Arc::new(move |mut stream: TcpStream| {
            let request = read_request(&stream)?;
            log.lock().unwrap().push(request.clone());
            layer(&request, Reply::healthy(request.path())).send(&mut stream, request.method == "HEAD").ok()
        });
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !is_stopped.load(Ordering::SeqCst)) {
                let answer = answer.clone();
                std::thread::spawn(move || answer(stream));
            }
        });
        server
    }

    /// Replaces the reply for one path.
    pub fn answering(path: &'static str, reply: Reply) -> Self {
        Self::with(move |request, usual| if request.path() == path { reply.clone() } else { usual })
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.url.trim_start_matches("http://"));
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let mut words = first.split(' ').map(str::to_owned);
    let headers =
        lines.filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned())));
    let mut request =
        Request { method: words.next()?, target: words.next()?, headers: headers.collect(), body: String::new() };
    reader.take(request.header("content-length").parse().unwrap_or(0)).read_to_string(&mut request.body).ok()?;
    Some(request)
}
