"""The steps of the experiment recipes that are not commands of fairseq or mnzh."""
