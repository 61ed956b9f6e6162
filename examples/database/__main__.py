import pulumi

import cluster
import database

pulumi.export("provider", cluster.provider.urn)
pulumi.export("claim", database.claim.metadata.name)
