import { vi } from 'vitest';

// A worker runs many test files. Each gets the project's modules afresh, and only packages stay loaded.
vi.resetModules();
