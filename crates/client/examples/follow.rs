use instructd_client::proto::wire::instructions::SubscribeParams;
use instructd_client::{Endpoint, Follower};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let params = SubscribeParams::new(std::env::current_dir()?.try_into()?);
    let mut answers = Follower::of(Endpoint::from_env()?.starting("instructd"), params);
    loop {
        let sources = answers.next().await?.sources;
        println!("{:?}", sources.iter().flat_map(|source| &source.content).collect::<Vec<_>>());
    }
}
