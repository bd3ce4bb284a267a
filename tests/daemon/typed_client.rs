//! The typed Rust clients.

use instructd_client::proto::wire::instructions::{Resolve, ResolveParams, Resolved, SubscribeParams};
use instructd_client::proto::wire::server::ServerInfo;
use instructd_client::proto::{AbsPath, ErrorKind, NoParams};
use instructd_client::{BlockingClient, Client, Endpoint, Error};

use crate::support::{Sandbox, wait_until};

#[tokio::test]
async fn it_calls_subscribes_and_sees_the_end() {
    let sandbox = Sandbox::new();
    let (endpoint, cwd) = (Endpoint::at(sandbox.socket()), AbsPath::assert(sandbox.path("repo")));
    assert!(matches!(Client::connect(&endpoint).await, Err(Error::NotRunning(_))));
    let daemon = sandbox.daemon();
    let client = Client::connect(&endpoint).await.unwrap();

    let mut answers = client.subscribe_to(SubscribeParams::new(cwd.clone())).await.unwrap();
    assert_eq!(answers.next().await.unwrap().unwrap().sources.len(), 1);
    sandbox.write("repo/AGENTS.md", "rules");
    let pushed = answers.next().await.unwrap().unwrap();
    assert_eq!(pushed.sources[1].content.as_deref(), Some("rules"));
    let mut params = ResolveParams::new(cwd);
    params.if_revision = Some(pushed.revision);
    assert!(matches!(client.call::<Resolve>(params).await, Ok(Resolved::Unchanged { .. })));

    drop(daemon);
    assert!(answers.next().await.is_none());
}

#[test]
fn an_error_keeps_its_kind_and_its_field() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.daemon();
    let mut client = BlockingClient::connect(&Endpoint::at(sandbox.socket())).unwrap();
    let Err(Error::Call(error)) =
        client.call::<Resolve>(&ResolveParams::new(AbsPath::assert(sandbox.path("gone"))))
    else {
        panic!("the call passed");
    };
    assert_eq!((error.kind, error.field.as_deref()), (ErrorKind::InvalidParams, Some("cwd")));
    wait_until("it is the one connection", || {
        client.call::<ServerInfo>(&NoParams {}).unwrap().connections == 1
    });
}
