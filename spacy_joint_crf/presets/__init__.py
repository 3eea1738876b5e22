"""The templates and sizes that components and `init-config` start from."""
