const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);

/** Whether this Node runs TypeScript and every dependency. */
export const isNodeCurrent = major >= 24 || (major === 22 && minor >= 18);

export const NEEDED_NODE = 'Node 22.18 or a later 22, or Node 24 or newer';
