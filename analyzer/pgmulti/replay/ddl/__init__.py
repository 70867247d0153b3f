"""The handlers that apply each kind of DDL to the catalog."""
