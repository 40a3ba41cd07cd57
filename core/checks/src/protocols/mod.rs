//! Readers for discovery documents, each from JSON or Markdown to what the document declares and what is wrong with it.
