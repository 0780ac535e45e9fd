id: west
