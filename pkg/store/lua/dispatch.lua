local result = operations[operation]()
save_state()
return cjson.encode({ seen = now, result = result })
