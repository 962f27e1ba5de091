"""Networks in the General Modeling Network Specification: a folder with link.csv, node.csv and other tables."""
