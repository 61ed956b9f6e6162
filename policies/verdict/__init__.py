"""The judge, which applies levels, exemptions and approvals to what the policies report."""
