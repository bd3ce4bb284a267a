//! Makes the enum of the doctor's codes.

macro_rules! codes {
    ($($code:ident = $name:literal, $summary:literal;)*) => {
        /// A kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum Code {
            $(#[doc = $summary] #[serde(rename = $name)] $code,)*
            /// A code from a newer daemon.
            #[serde(other, rename = "unknown")]
            Unknown,
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code),*];

            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|code| code.name() == name)
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                    Self::Unknown => "unknown",
                }
            }

            pub fn summary(self) -> &'static str {
                match self {
                    $(Self::$code => $summary,)*
                    Self::Unknown => "A finding of a newer instructd.",
                }
            }
        }
    };
}
