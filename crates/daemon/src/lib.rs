//! The instructd daemon: transport, cache, watcher and subscriptions.
