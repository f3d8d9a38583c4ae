/** The Claude Code that boxes run. Its licence is proprietary, so it is fetched at set-up and never shipped. */
export const AGENT_VERSION = "2.1.358";

export const AGENT_PACKAGES = {
  amd64: {
    name: "@anthropic-ai/claude-code-linux-x64",
    sha512: "hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA==",
  },
  arm64: {
    name: "@anthropic-ai/claude-code-linux-arm64",
    sha512: "Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg==",
  },
};
