# A row stays until it has been handled.
description: Keep the list in the database
base: cache-list-wiped
consumers: [{name: importer, defer: {store: database}}]
