import { isNodeCurrent, NEEDED_NODE } from './node-version.js';

// An old Node would otherwise fail somewhere deep inside, in words that do not name the cause.
if (!isNodeCurrent) {
  console.error(`goldline: Node ${process.versions.node} is too old. Install ${NEEDED_NODE}.`);
  process.exit(1);
}
