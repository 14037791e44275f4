"""What differs between tagging, classification and question answering, in training and in scoring."""
