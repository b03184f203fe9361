name: postgres
runtime: python
description: A PostgreSQL database that is backed up by a dump while it takes writes
