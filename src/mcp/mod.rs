//! The code tools over MCP, on standard input and output.

mod arguments;
mod listing;
mod roots;
mod stdio;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientNotification, ClientRequest, ContentBlock,
    DiscoverRequestMethod, Implementation, ListToolsResult, PaginatedRequestParams, ProtocolVersion,
    ServerCapabilities, ServerConfig, ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};

use self::arguments::{Common, Decoded};
use self::listing::{Offer, offers};
use crate::answer::Format;
use crate::cancellation::Cancellation;
use crate::daemon::{Backend, Service};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::prompt;
use crate::text::budget::Budget;
use crate::text::scrub::Redacted;
use crate::text::suggest;
use crate::tools::{Activity, Call, Dialect, Request};

const SERVER_NAME: &str = "code-context";
/// A client that declares roots and never lists them must not stall a call.
const ROOTS_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Settings {
    pub backend: Backend,
    pub budget: Budget,
    /// Offer only the core tools.
    pub is_compact: bool,
    pub is_root_named: bool,
}

/// Serves until standard input closes.
pub fn serve(env: Env, Settings { backend, budget, is_compact, is_root_named }: Settings) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .context(|| "cannot start the MCP server")?;
    let offers = offers().filter(|offer| !is_compact || offer.schema.is_core).collect();
    let server = Server {
        service: Arc::new(Service::new(env, backend, true)),
        offers,
        budget,
        is_root_named,
        project: Default::default(),
    };
    let input = stdio::Input::start().context(|| "cannot start the MCP server")?;
    // Without the library's handshake, which would take any opening request but `initialize` as an error.
    let ended = runtime.block_on(async {
        rmcp::service::serve_directly(SessionsOnly(server), (input, stdio::Output), None).waiting().await
    });
    runtime.shutdown_background();
    ended.map(drop).context(|| "the MCP server failed")
}

/// The bytes that the tools' names, descriptions and schemas take in a model's context.
pub fn schema_bytes() -> usize {
    let tools: Vec<_> = offers().map(|offer| offer.describe()).collect();
    serde_json::to_string(&tools).map_or(0, |json| json.len())
}

struct Server {
    service: Arc<Service>,
    offers: Vec<Offer>,
    budget: Budget,
    /// The user gave `--root`, which no root of the client overrides.
    is_root_named: bool,
    project: tokio::sync::Mutex<Option<PathBuf>>,
}

impl Server {
    /// The root of a call that names none.
    async fn project(&self, peer: &Peer<RoleServer>) -> PathBuf {
        let mut known = self.project.lock().await;
        if let Some(project) = &*known {
            return project.clone();
        }
        let env = self.service.env();
        let offered = if self.is_root_named { Vec::new() } else { client_roots(peer).await };
        known.insert(roots::project(env, &offered)).clone()
    }

    async fn answer(
        &self,
        offer: &Offer,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<String> {
        let peer = &context.peer;
        let Decoded { common, tool, arguments } =
            arguments::decode(offer, request.arguments.unwrap_or_default())?;
        let Common { root, budget, json } = common;
        let env = self.service.env();
        let format = if json { Format::Json } else { Format::Text };
        let mut call = Call::new(env, Dialect::Mcp, format, budget.map_or(self.budget, Budget::from_flag));
        if tool.activity == Activity::ListsRoots {
            call.visible_roots = Some(roots::allowed(env, &client_roots(peer).await)?);
        } else {
            let project = self.project(peer).await;
            // The client is asked again before a root is refused, since its roots may have changed.
            call.root = match roots::resolve(env, &project, root.as_deref(), &[]) {
                Ok(root) => root,
                Err(_) => roots::resolve(env, &project, root.as_deref(), &client_roots(peer).await)?,
            };
        }
        call.cwd.clone_from(&call.root);
        let request = Request { tool, arguments, call };
        let service = self.service.clone();
        let token = context.ct.clone();
        let answer = move || Cancellation::during(move || token.is_cancelled(), || service.answer(&request));
        let output = tokio::task::spawn_blocking(answer).await.context(|| "the request failed")??;
        let mut text = output.body;
        for warning in &output.warnings {
            text += &format!("warning: {}\n", env.scrubber.redact(warning));
        }
        Ok(text)
    }
}

#[expect(deprecated, reason = "the clients of today still name their folders as roots")]
async fn client_roots(peer: &Peer<RoleServer>) -> Vec<PathBuf> {
    if peer.peer_info().is_none_or(|client| client.capabilities.roots.is_none()) {
        return Vec::new();
    }
    let Ok(Ok(listed)) = tokio::time::timeout(ROOTS_TIMEOUT, peer.list_roots()).await else {
        return Vec::new();
    };
    listed.roots.iter().filter_map(|root| roots::folder_at(&root.uri)).collect()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let names: Vec<&str> = self.offers.iter().map(|offer| offer.name.as_str()).collect();
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_protocol_version(ProtocolVersion::V_2025_11_25)
            .with_server_info(Implementation::new(SERVER_NAME, env!("CARGO_PKG_VERSION")))
            .with_instructions(prompt::rules::mcp_instructions(&names))
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        Cow::Borrowed(ProtocolVersion::known_up_to(&ProtocolVersion::V_2025_11_25))
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        *self.project.lock().await = None;
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.offers.iter().map(Offer::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(offer) = self.offers.iter().find(|offer| offer.name == request.name) else {
            let hint =
                suggest::hint(&request.name, "tools", self.offers.iter().map(|offer| offer.name.as_str()));
            return Err(ErrorData::invalid_params(
                Error::user(format!("no tool `{}`", request.name)).hint(hint).to_string(),
                None,
            ));
        };
        let result = match self.answer(offer, request, context).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => failure(self.service.env().scrubber.redact(&error.to_string()).borrowed()),
        };
        Ok(result.into())
    }
}

fn failure(error: Redacted<&str>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(format!("error: {error}"))])
}

/// Answers `server/discover` as an unknown method, on which the clients that open with it send `initialize`.
struct SessionsOnly(Server);

impl rmcp::Service<RoleServer> for SessionsOnly {
    async fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        match request {
            ClientRequest::DiscoverRequest(_) => Err(ErrorData::method_not_found::<DiscoverRequestMethod>()),
            request => self.0.handle_request(request, context).await,
        }
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        ServerHandler::get_info(&self.0)
    }
}
