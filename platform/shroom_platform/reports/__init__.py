"""What is made from the data and the results: analyses, the paper's report, bundles and kits."""
