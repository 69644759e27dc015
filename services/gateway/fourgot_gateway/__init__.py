"""The gateway: pages, the HTTP API, research streams, access and the admin panel."""
