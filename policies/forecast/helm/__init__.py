"""What Helm does to the objects of a Release when it is installed, upgraded or uninstalled."""
