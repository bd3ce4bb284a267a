//! `hook.*`.

use instructd_proto::wire::NoParams;
use instructd_proto::wire::hook::{Confirm, MakeOffer, Offer};

use super::{Table, named};

pub(super) fn register(table: &mut Table) {
    table.add_raw::<MakeOffer, _, _>(|daemon, exchange, params| async move {
        drop(exchange.hold_offer(None));
        let (text, open) = daemon.deliveries.offer(named(&params)?).await?.unzip();
        exchange.hold_offer(open);
        Ok(Offer::of(text))
    });
    table.add_raw::<Confirm, _, _>(|daemon, exchange, params| async move {
        let NoParams {} = named(&params)?;
        let Some(open) = exchange.hold_offer(None) else { return Ok(false) };
        daemon.deliveries.confirm(open).await.map(|()| true)
    });
}
