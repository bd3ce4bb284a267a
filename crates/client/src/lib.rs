//! A typed client for the instructd daemon.
