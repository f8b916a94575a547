//! What a server may ask of Bezel: only that the user fill in a form. It gets no roots, and no use of the model.

use std::sync::Arc;

use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationCapability, FormElicitationCapability, Implementation, ProtocolVersion,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::json;
use tokio::sync::oneshot;

use super::{Status, Step};

pub(super) struct Handler(pub Arc<Status>);

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        capabilities.elicitation =
            Some(ElicitationCapability::new().with_form(FormElicitationCapability::new()));
        ClientConfig::new(capabilities, Implementation::new("bezel", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    /// Outside a call there is no chat to ask in, and it is declined.
    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let (reply, filled) = oneshot::channel();
        let call = self.0.steps.lock().clone();
        match (request, call) {
            (ElicitRequestParams::FormElicitationParams { message, requested_schema, .. }, Some(call)) => {
                call.send(Step::Form { message, schema: json!(requested_schema), reply }).ok();
            }
            _ => drop(reply),
        }
        Ok(match filled.await {
            Ok(Some(values)) => ElicitResult::new(ElicitationAction::Accept).with_content(values.into()),
            _ => ElicitResult::new(ElicitationAction::Decline),
        })
    }

    async fn on_tool_list_changed(&self, context: NotificationContext<RoleClient>) {
        // The old list stays if there is no new one.
        self.0.list_tools(&context.peer).await.ok();
    }
}
