#!/usr/bin/env node
import './refuse-old-node.js';

// A static import would be linked first, which an old Node cannot do.
await import('./main.ts');
