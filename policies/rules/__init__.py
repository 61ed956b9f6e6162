"""One module per policy, and the judge that applies levels, exemptions and approvals."""
