"""Analyses of where a system goes wrong. They read gold, and work for every kind of task."""
