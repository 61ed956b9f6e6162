"""The admission policy that denies deletions in the cluster, written from the table of kinds."""
