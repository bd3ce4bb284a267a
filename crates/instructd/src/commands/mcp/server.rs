//! MCP's side: the tools, and the instructions as a resource.

use std::time::Duration;

use instructd_client::Follower;
use instructd_proto::wire::VERSION;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, Resource, ResourceContents, ResourceUpdatedNotificationParam,
    ServerCapabilities, ServerConfig, SubscribeRequestParams, SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Mutex, watch};
use tokio::task::JoinSet;

use super::projects::Projects;
use super::tools;
use crate::terminal::Plain;

const URI: &str = "instructd://instructions";
/// A host that loads tools only on demand shows the model this, and nothing else of us.
const INSTRUCTIONS: &str = "This server has the project's instructions for coding agents (AGENTS.md, CLAUDE.md, \
    rules) and its skills, also those that your host does not load. Call the tool `instructions` when you begin, \
    and with a path before you change files in a folder that is new to you. `list_skills` and `read_skill` give \
    the skills, and `explain` tells why a file is not loaded.";
const MARKDOWN: &str = "text/markdown";
/// The pause after a daemon could not be started.
const RETRY: Duration = Duration::from_secs(5);

type Context = RequestContext<RoleServer>;
type Result<T> = std::result::Result<T, ErrorData>;

pub struct Server {
    projects: Projects,
    /// The resource as it was last read, or at the start. A subscriber is told once it differs from this,
    /// so an edit that comes just before the subscription is not missed.
    last_read: Mutex<Option<String>>,
    /// The task of `resources/subscribe`, if any. Replacing the set ends it.
    subscriber: Mutex<JoinSet<()>>,
    /// Closes at the end of standard input.
    input: watch::Sender<()>,
}

impl Server {
    pub fn new(projects: Projects, prompt: Option<String>, input: watch::Sender<()>) -> Self {
        Self { projects, last_read: Mutex::new(prompt), subscriber: Mutex::default(), input }
    }

    async fn changes(&self, projects: &Projects) -> Changes {
        Changes { answers: projects.first().follow(), known: self.last_read.lock().await.clone() }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let offers =
            ServerCapabilities::builder().enable_tools().enable_resources().enable_resources_subscribe();
        ServerConfig::new(offers.build())
            .with_server_info(Implementation::new("instructd", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(tools::list()))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse> {
        let projects = self.projects.now(&context).await;
        match tools::call(&projects, &request.name, request.arguments.unwrap_or_default()).await {
            Some(Ok(text)) => Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into()),
            // The model sees this kind of error, and can mend its call.
            Some(Err(error)) => {
                Ok(CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]).into())
            }
            None => Err(ErrorData::invalid_params(format!("there is no tool {}", request.name), None)),
        }
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.projects.forget_visits();
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult> {
        let resource = Resource::new(URI, "instructions")
            .with_description("The instructions that apply in the working folder, as one prompt")
            .with_mime_type(MARKDOWN);
        Ok(ListResourcesResult::with_all_items(vec![resource]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse> {
        check_uri(&request.uri)?;
        let projects = self.projects.now(&context).await;
        let prompt = projects.first().prompt(projects.first().query.clone()).await;
        let prompt = prompt.map_err(|error| ErrorData::internal_error(format!("{error:#}"), None))?;
        *self.last_read.lock().await = Some(prompt.clone());
        Ok(ReadResourceResult::new(vec![ResourceContents::text(prompt, URI).with_mime_type(MARKDOWN)]).into())
    }

    // Since MCP 2026-07-28 a client listens; before that, it subscribes.

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut filter = SubscriptionFilter::default();
        filter.resource_subscriptions = Some(vec![URI.to_owned()]);
        Some(filter)
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<()> {
        let is_wanted = context.accepted().resource_subscriptions.iter().flatten().any(|uri| uri == URI);
        let mut changes = self.changes(&self.projects).await;
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                () = self.input.closed() => return Ok(()),
                () = changes.next(), if is_wanted => {}
            }
            if context.sink().notify_resource_updated(URI).await.is_err() {
                return Ok(());
            }
        }
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Result<()> {
        check_uri(&request.uri)?;
        let projects = self.projects.now(&context).await;
        let (mut changes, mut task) = (self.changes(&projects).await, JoinSet::new());
        task.spawn(async move {
            loop {
                changes.next().await;
                let update = ResourceUpdatedNotificationParam::new(URI);
                if context.peer.notify_resource_updated(update).await.is_err() {
                    break;
                }
            }
        });
        *self.subscriber.lock().await = task;
        Ok(())
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Result<()> {
        check_uri(&request.uri)?;
        self.subscriber.lock().await.shutdown().await;
        Ok(())
    }
}

fn check_uri(uri: &str) -> Result<()> {
    let unknown = || ErrorData::resource_not_found(format!("there is no resource {uri}, only {URI}"), None);
    (uri == URI).then_some(()).ok_or_else(unknown)
}

/// The changes of the resource. An answer can change while its prompt stays.
struct Changes {
    answers: Follower,
    known: Option<String>,
}

impl Changes {
    async fn next(&mut self) {
        loop {
            match self.answers.next().await {
                Ok(answer) if answer.prompt == self.known => {}
                Ok(answer) => {
                    self.known = answer.prompt;
                    return;
                }
                Err(error) => {
                    anstream::eprintln!("instructd: {}", Plain::lines(error.to_string()));
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }
}
