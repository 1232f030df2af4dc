# Health checks for Argo CD, as a patch to its settings:
#   kubectl -n argocd patch configmap argocd-cm --patch-file manifests/argocd/argocd-cm.yaml
# They use none of Lua's standard libraries, which Argo CD withholds by default.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.projectrun.dev_ProjectRun: &phases |
    local status = obj.status or {}
    if status.phase == nil then
      return { status = "Progressing", message = "Waiting for the operator" }
    end

    local message = status.reason or status.phase
    if status.message ~= nil and status.message ~= "" then
      message = message .. ": " .. status.message
    end

    -- An ending is final, whatever was edited after it.
    local endings = { Succeeded = "Healthy", Failed = "Degraded", Cancelled = "Degraded" }
    if endings[status.phase] ~= nil then
      return { status = endings[status.phase], message = message }
    end
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator" }
    end
    if status.phase == "Suspended" then
      return { status = "Suspended", message = message }
    end
    return { status = "Progressing", message = message }
  resource.customizations.health.projectrun.dev_RunSweep: *phases
  resource.customizations.health.projectrun.dev_RunSchedule: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator" }
    end

    local list, conditions = status.conditions or {}, {}
    for index = 1, #list do
      conditions[list[index].type] = list[index]
    end
    if conditions.Stalled ~= nil then
      return { status = "Degraded", message = conditions.Stalled.message }
    end
    if conditions.Reconciling ~= nil then
      return { status = "Progressing", message = conditions.Reconciling.message }
    end
    -- Argo CD's own Suspended would hold up every later sync wave.
    if conditions.Suspended ~= nil then
      return { status = "Healthy", message = "Suspended" }
    end
    if conditions.LastSucceeded ~= nil and conditions.LastSucceeded.status == "False" then
      return { status = "Degraded", message = conditions.LastSucceeded.message }
    end
    return { status = "Healthy", message = "Next at " .. (status.nextScheduleTime or "no time") }
  resource.customizations.health.projectrun.dev_RunViewer: |
    local status = obj.status or {}
    if status.phase == nil or status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator" }
    end

    -- Expiring is what the viewer was asked to do, so it must not hold up the application.
    local health = { Ready = "Healthy", Expired = "Healthy", Failed = "Degraded" }
    return { status = health[status.phase] or "Progressing", message = status.message or status.phase }
