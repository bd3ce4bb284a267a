//! The loop: it takes the editor's messages and the jobs' results, and owns all state.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::{Sender, at, never, select, unbounded};
use instructd_loader::file_uri;
use instructd_proto::wire::{Error, ErrorKind, Result};
use instructd_vfs::Follow;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::{
    DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, DidSaveTextDocumentParams, MessageType, Uri,
};
use serde_json::{Value, from_value, json};

use crate::client::Client;
use crate::jobs;
use crate::project::{News, Project, Report};
use crate::published::Published;
use crate::requests::{self, Context, Pages, Reply};
use crate::settings::Settings;
use crate::snapshot::{Folder, Snapshot};
use crate::workspace::Workspace;

const REQUESTS_AT_ONCE: usize = 4;

struct Server {
    out: Sender<Message>,
    state: Snapshot,
    workspace: Workspace,
    pages: Arc<Pages>,
    published: Published,
    /// Each waits for a thread, or for the findings of its document.
    waiting: VecDeque<Request>,
    /// Those that run, but for the cancelled ones.
    running: HashSet<RequestId>,
    threads: usize,
    requests_sent: i32,
    is_shut_down: bool,
}

/// Returns whether the editor asked for a shutdown before it left.
pub fn run(connection: Connection, settings: Settings) -> Result<bool> {
    // The library's message quotes what was sent.
    let no_start = |_| Error::new(ErrorKind::InvalidRequest, "the editor did not initialize the server");
    let (id, params) = connection.initialize_start().map_err(no_start)?;
    let client = Client::of(&params["capabilities"]);
    let state =
        Snapshot { settings: settings.into(), client, documents: Default::default(), folders: Vec::new() };
    let mut server = Server::new(connection.sender, state);
    server.send(Response::new_ok(id, client.greeting()));
    let listed =
        params["workspaceFolders"].as_array().map(|all| Vec::from_iter(all.iter().map(|it| &it["uri"])));
    let uris = listed.filter(|all| !all.is_empty()).unwrap_or_else(|| vec![&params["rootUri"]]);
    server.change_folders(uris.into_iter().filter_map(|uri| Some(uri.as_str()?.into())).collect(), &[]);

    let ((reports, reported), (replies, replied)) = (unbounded(), unbounded());
    loop {
        let due = server.advance(&reports, &replies);
        select! {
            recv(connection.receiver) -> message => match message {
                Ok(Message::Request(request)) => server.on_request(request),
                Ok(Message::Notification(note)) if note.method != "exit" => server.on_notification(note),
                Ok(Message::Response(_)) => {}
                Ok(Message::Notification(_)) | Err(_) => return Ok(server.is_shut_down),
            },
            recv(reported) -> report => server.on_report(report.expect("we hold a sender")),
            recv(replied) -> reply => server.on_reply(reply.expect("we hold a sender")),
            recv(due.map_or_else(never, at)) -> _ => {}
        }
    }
}

impl Server {
    fn new(out: Sender<Message>, state: Snapshot) -> Self {
        let (workspace, pages, published, waiting, running, threads, requests_sent, is_shut_down) =
            Default::default();
        Self {
            out,
            state,
            workspace,
            pages,
            published,
            waiting,
            running,
            threads,
            requests_sent,
            is_shut_down,
        }
    }

    /// Starts all that can start, and returns when to look again.
    fn advance(
        &mut self,
        reports: &Sender<Report>,
        replies: &Sender<(RequestId, Result<Reply>)>,
    ) -> Option<Instant> {
        let due = self.workspace.projects.iter_mut().filter_map(|it| it.advance(&self.state, reports)).min();
        for request in std::mem::take(&mut self.waiting) {
            let document = requests::subject(&request).and_then(|uri| self.state.documents.get(&uri));
            let project = document.and_then(|document| self.workspace.project_of(document));
            if self.threads == REQUESTS_AT_ONCE
                || project.is_some_and(|it| !it.is_settled(&self.state.documents))
            {
                self.waiting.push_back(request);
                continue;
            }
            let (context, id) =
                (Context::new(self.state.clone(), project, self.pages.clone()), request.id.clone());
            self.threads += 1;
            self.running.insert(id.clone());
            jobs::spawn(replies, move || requests::answer(&context, request), move |result| (id, result));
        }
        due
    }

    fn on_request(&mut self, request: Request) {
        if self.is_shut_down || request.method == "initialize" {
            let message = format!("{:.80} comes too late", request.method);
            self.send(Response::new_err(request.id, ErrorCode::InvalidRequest as i32, message));
        } else if request.method == "shutdown" {
            let open = self.waiting.iter().map(|request| &request.id).chain(&self.running);
            Vec::from_iter(open.cloned()).into_iter().for_each(|id| self.cancel(id));
            (self.is_shut_down, self.workspace) = (true, Workspace::default());
            self.send(Response::new_ok(request.id, ()));
        } else {
            self.waiting.push_back(request);
        }
    }

    fn on_notification(&mut self, Notification { method, params }: Notification) {
        if !self.is_shut_down && self.apply(&method, params).is_err() {
            self.log(&format!("the params of {method} are not as LSP has them"));
        }
    }

    fn apply(&mut self, method: &str, mut params: Value) -> serde_json::Result<()> {
        match method {
            "$/cancelRequest" => {
                self.cancel(from_value(params.get_mut("id").map(Value::take).unwrap_or_default())?)
            }
            "textDocument/didOpen" => {
                let DidOpenTextDocumentParams { text_document } = from_value(params)?;
                self.state.documents.open(&self.state.disk(), text_document);
                self.workspace.follow(&self.state);
            }
            "textDocument/didChange" => {
                let DidChangeTextDocumentParams { text_document: it, content_changes } = from_value(params)?;
                let (uri, encoding) = (&it.text_document_identifier.uri, self.state.client.encoding);
                self.state.documents.change(uri, it.version, content_changes, encoding);
            }
            "textDocument/didSave" => {
                self.state
                    .documents
                    .save(&from_value::<DidSaveTextDocumentParams>(params)?.text_document.uri);
                self.glance_soon();
            }
            "textDocument/didClose" => {
                self.state
                    .documents
                    .close(&from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri);
                self.workspace.follow(&self.state);
            }
            "workspace/didChangeWatchedFiles" => self.glance_soon(),
            "workspace/didChangeWorkspaceFolders" => {
                let DidChangeWorkspaceFoldersParams { event } = from_value(params)?;
                let [added, removed] =
                    [event.added, event.removed].map(|all| Vec::from_iter(all.into_iter().map(|it| it.uri)));
                self.change_folders(added, &removed);
            }
            _ => return Ok(()),
        }
        self.publish();
        Ok(())
    }

    fn change_folders(&mut self, added: Vec<Uri>, removed: &[Uri]) {
        let disk = self.state.disk();
        self.state.folders.retain(|folder| {
            !removed.iter().filter_map(|uri| file_uri::path(&uri.0)).any(|it| it == folder.spelled)
        });
        let folder = |spelled: std::path::PathBuf| Folder {
            real: disk.destination(&spelled, Follow::Existing),
            spelled,
        };
        self.state.folders.extend(added.iter().filter_map(|uri| file_uri::path(&uri.0)).map(folder));
        self.workspace.follow(&self.state);
    }

    fn glance_soon(&mut self) {
        self.workspace.projects.iter_mut().for_each(Project::glance_soon);
    }

    fn cancel(&mut self, id: RequestId) {
        let waited =
            self.waiting.iter().position(|request| request.id == id).and_then(|at| self.waiting.remove(at));
        if waited.is_some() || self.running.remove(&id) {
            self.send(Response::new_err(id, ErrorCode::RequestCanceled as i32, "it was cancelled".into()));
        }
    }

    fn on_report(&mut self, report: Report) {
        let Some(project) = self.workspace.projects.iter_mut().find(|it| it.id() == report.project) else {
            return;
        };
        let cwd = project.cwd.clone();
        match project.take(report, &self.state.documents) {
            News::None => return,
            News::Findings => {}
            News::Checkup => self.announce_checkup(),
            News::Failure(error) => {
                let message = format!("instructd cannot examine {}: {error}", cwd.display());
                self.notify("window/showMessage", json!({"type": MessageType::Error, "message": message}));
            }
        }
        self.publish();
    }

    fn announce_checkup(&mut self) {
        if self.state.client.refreshes_lenses {
            self.ask("workspace/codeLens/refresh", Value::Null);
        }
        if self.state.client.wants_changes {
            self.notify("instructd/changed", json!({}));
        }
    }

    fn on_reply(&mut self, (id, result): (RequestId, Result<Reply>)) {
        self.threads -= 1;
        if !self.running.remove(&id) {
            return;
        }
        match result {
            Ok(Reply { result, message, page }) => {
                if let Some(message) = message {
                    self.notify("window/showMessage", json!({"type": MessageType::Info, "message": message}));
                    // A command may have written files.
                    self.glance_soon();
                }
                if let Some(uri) = page {
                    self.ask("window/showDocument", json!({"uri": uri, "takeFocus": true}));
                }
                self.send(Response::new_ok(id, result));
            }
            Err(Error { kind, message, .. }) => {
                let is_of_json_rpc = kind.code() < ErrorCode::ServerErrorStart as i32;
                let code = if is_of_json_rpc { kind.code() } else { ErrorCode::RequestFailed as i32 };
                self.send(Response::new_err(id, code, message));
            }
        }
    }

    fn publish(&mut self) {
        for params in self.published.renew(&self.workspace, &self.state.documents) {
            self.send(Notification::new("textDocument/publishDiagnostics".into(), params));
        }
    }

    fn log(&self, message: &str) {
        self.notify("window/logMessage", json!({"type": MessageType::Warning, "message": message}));
    }

    fn notify(&self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    /// The editor's answer does not matter.
    fn ask(&mut self, method: &str, params: Value) {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        self.send(Request::new(self.requests_sent.into(), method.into(), params));
    }

    /// If the editor has gone, the loop learns it from the input.
    fn send(&self, message: impl Into<Message>) {
        let _ = self.out.send(message.into());
    }
}
